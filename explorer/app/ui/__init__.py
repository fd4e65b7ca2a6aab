"""What every page is made of: the sidebar, the transport bar, cards, controls and the stage."""
