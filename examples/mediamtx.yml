# A camera to try framegrep with: it shows harbour.mp4 again and again at rtsp://127.0.0.1:8554/harbour.
# From the repository's root, with mediamtx 1.17 or later: mediamtx examples/mediamtx.yml
logLevel: warn
rtspAddress: 127.0.0.1:8554
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
paths:
  harbour:
    alwaysAvailable: true
    alwaysAvailableFile: examples/harbour.mp4
