# The model's settings as given.
{}
