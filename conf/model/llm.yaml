# A language model behind a chat completions server; needs the llm extra. The key is OPENAI_API_KEY.
_target_: sommelier.learners.llm.LanguageModel
_features_: none
url: null # such as http://localhost:8080/v1; texts go nowhere else
name: null # the model, as the server calls it
instructions: null # added to the prompt
examples: 0 # show it this many of the most similar training rows
max_characters: 6000 # where a text is cut; its examples share as many
concurrency: 8 # requests at once
timeout: 120 # seconds for one request
