"""One prediction, run again on its own receptive field with edges removed or masked."""
