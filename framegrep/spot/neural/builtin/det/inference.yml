PostProcess:
  box_thresh: 0.6
  thresh: 0.55
  unclip_ratio: 1.55
