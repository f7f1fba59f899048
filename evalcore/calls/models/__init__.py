"""The clients that call a model, behind one contract (`client.py`), and what a reply costs."""
