"""What is predicted, what is held out, and what the model may see."""
