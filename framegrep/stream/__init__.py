"""From files and URLs to sightings: decoding, tracking, and the ingester that runs both in workers."""
