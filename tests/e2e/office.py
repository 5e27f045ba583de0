"""Questions for a back office, asked until its copy has caught up."""

from imports import eventually


def caught_up(server, path, **query):
    def probe():
        reply = server.get(path, **query).expect()
        return reply if reply["caught_up"] else None

    return eventually(probe)


def search(server, **query):
    return caught_up(server, "/v1/search", **query)


def report(server, **query):
    return caught_up(server, "/v1/reports", **query)["data"]
