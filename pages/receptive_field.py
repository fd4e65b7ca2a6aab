"""Which nodes can reach this one, and which do?"""

from explorer.app.ui.live import show_page

show_page("receptive-field")
