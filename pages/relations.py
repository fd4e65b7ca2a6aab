"""What changes when edges have types?"""

from explorer.app.ui.live import show_page

show_page("relations")
