"""What is fitted to rows and then predicts."""
