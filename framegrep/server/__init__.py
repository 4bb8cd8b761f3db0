"""HTTP: routes, the websocket, access control and the page."""
