"""Prometheus metrics. Labels hold names of sources, never URLs."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from framegrep.server.state import State
from framegrep.server.webhooks import Webhooks

COUNTS = {
    "frames": ("framegrep_frames", "Frames received."),
    "dropped": ("framegrep_dropped_frames", "Frames passed over for want of time."),
    "reconnects": ("framegrep_reconnects", "Times that a source was read again after it was lost."),
}


def registry(state: State, webhooks: Webhooks) -> CollectorRegistry:
    made = CollectorRegistry()
    made.register(_Service(state, webhooks))
    ProcessCollector(registry=made)
    return made


class _Service(Collector):
    def __init__(self, state: State, webhooks: Webhooks) -> None:
        self._state, self._webhooks = state, webhooks

    def collect(self) -> Iterator[Metric]:
        state, service = self._state, self._state.service
        up = GaugeMetricFamily("framegrep_source_up", "Whether a live source is being read.", labels=["source"])
        lag = GaugeMetricFamily(
            "framegrep_lag_seconds", "The age of the last frame looked at, then.", labels=["source"]
        )
        counters = {key: CounterMetricFamily(*texts, labels=["source"]) for key, texts in COUNTS.items()}
        for name, camera in service.cameras.items():
            label = [name.encode(errors="replace").decode()]
            up.add_metric(label, camera.state == "live")
            lag.add_metric(label, camera.lag if camera.state == "live" else 0)
            for key, counter in counters.items():
                counter.add_metric(label, camera.counts[key])
        posts = CounterMetricFamily("framegrep_webhook_posts", "Posts to webhooks.", labels=["outcome"])
        for outcome, count in self._webhooks.counts.items():
            posts.add_metric([outcome], count)
        yield from (up, lag, *counters.values(), posts)
        yield CounterMetricFamily(
            "framegrep_alerts", "Alerts, of standing queries and of clients.", service.alerts.raised
        )
        yield CounterMetricFamily("framegrep_slow_clients", "Clients dropped for being slow.", state.clients_dropped)
        yield GaugeMetricFamily("framegrep_clients", "Open websockets.", len(state.sockets))
        yield GaugeMetricFamily("framegrep_watches", "Standing queries.", len(service.alerts.watches))
        yield GaugeMetricFamily("framegrep_recorded_bytes", "Live video on disk.", service.recorded_bytes)
