# Sentence embeddings from a pretrained transformer; needs the embeddings extra and one download
embeddings:
  _target_: sommelier.features.embeddings.Embeddings
  model: Xenova/all-MiniLM-L6-v2  # a Hugging Face name or a folder, with an ONNX export
  file: onnx/model.onnx  # the export, inside the model
  prefix: ""  # put before each text; E5 models want "query: "
