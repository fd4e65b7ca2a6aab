"""Why does deeper get worse, and what cures it?"""

from explorer.app.ui.live import show_page

show_page("over-smoothing")
