"""One module for each kind of question. Each takes an outlook and gives a packet."""
