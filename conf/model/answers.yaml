# Someone else's answers, from a column: a vendor's, a rule's, a language model's. Nothing is saved to serve.
_target_: sommelier.learners.answers.Answers
_features_: none
column: null # a blank or unknown answer is a miss
