"""Is one model better than another, or was it a lucky seed?"""

from explorer.app.ui.live import show_page

show_page("compare")
