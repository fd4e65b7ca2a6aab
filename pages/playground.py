"""What does a GNN learn on this graph?"""

from explorer.app.ui.live import show_page

show_page("playground")
