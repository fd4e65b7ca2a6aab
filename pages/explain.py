"""Where is the model wrong, and what made it say this?"""

from explorer.app.ui.live import show_page

show_page("explain")
