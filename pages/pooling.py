"""How does a whole graph become one vector?"""

from explorer.app.ui.live import show_page

show_page("pooling")
