"""What is predicted, and what may the model see?"""

from explorer.app.ui.live import show_page

show_page("tasks")
