"""A visitor's stage on a server, without a browser or a socket."""

from concurrent.futures import Future

from explorer.app.server import engine
from explorer.app.session import connection, links
from explorer.app.session.connection import Report, Session
from explorer.app.session.visit import Visit
from explorer.app.ui import live, navigation


def use_registry(monkeypatch, registry):
    ready = Future()
    ready.set_result(registry)
    monkeypatch.setattr(engine, "start", lambda: ready)
    return registry


class Stage:
    def __init__(self, page="playground", **query):
        query = {key.replace("_", "."): str(value) for key, value in query.items()}
        self.visit, self.session, self.messages = Visit(), Session(query), []
        links.restore(self.visit, query)
        self.visit.enter(page)
        connection.admit(self.session, self.visit)
        self.session.deliver = self.messages.append
        self.run_script()

    def run_script(self):
        """What shell.py does to a session."""
        self.session.surroundings = navigation.Surroundings.of(self.visit, True)
        self.visit.changed = False
        return self.send("tick")

    def send(self, key, value=""):
        """The content of the server's answer."""
        self.session.inbox.append(Report(self.session.handled + 1, key, str(value)))
        live.answer(self.session)
        if self.session.fault:
            raise self.session.fault
        return self.messages[-1].content

    @property
    def frame(self):
        return self.session.last_frame.content

    @property
    def drew(self):
        """Whether the last board was drawn for this visitor, and not found among the shared ones."""
        return self.session.showing.board.board is not None
