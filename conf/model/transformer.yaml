# A pretrained encoder, fine-tuned on the texts; needs the transformer extra and one download.
_target_: sommelier.models.transformer.Transformer
_features_: none
name: sentence-transformers/all-MiniLM-L6-v2 # a Hugging Face name or a folder
epochs: null # null is 10 for few rows, down to 3 for many
batch_size: null # null is 8 for few rows, up to 32
learning_rate: null # null is 1e-4 for MiniLM, and less for wider encoders
max_tokens: 256 # where texts are cut
balance: 0.5 # 0 gives true probabilities and favours big classes; 1 takes all as equally likely
device: auto # a GPU if there is one; or cpu
search:
  learning_rate: [3.0e-5, 1.0e-4]
