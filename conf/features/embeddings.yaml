# Sentence embeddings from a pretrained transformer; needs the embeddings extra and one download
embeddings:
  _target_: sommelier.features.embeddings.Embeddings
  model: Xenova/all-MiniLM-L6-v2  # a Hugging Face name or a folder
  file: null  # an ONNX export to run as it is; null looks for one, and otherwise uses PyTorch
  prefix: ""  # put before each text, in place of the model's default prompt; E5 wants "query: "
  pooling: auto  # the model's own; or mean, cls, max, lasttoken
  max_tokens: null  # where texts are cut; null is the model's own limit
  layers: last  # or inner, which adds inner layers and needs the transformer extra
