"""What Sommelier knows of wine: varieties, masks, the Kaggle reviews and the demo."""
