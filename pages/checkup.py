from explorer.app.ui.live import show_page

show_page("checkup")
