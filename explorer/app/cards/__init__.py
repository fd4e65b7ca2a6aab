"""Cards: a moment of the run, analysed and drawn, with the sentence that says what to see."""
