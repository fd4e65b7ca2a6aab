"""What happens to this node's numbers?"""

from explorer.app.ui.live import show_page

show_page("layer")
