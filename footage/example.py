"""Renders examples/harbour.mp4: python -m footage.example"""

from pathlib import Path

from footage.render import Text, film, landscape, write_video

NAVY, YELLOW, WHITE, BLACK = (70, 30, 10), (40, 210, 250), (255, 255, 255), (0, 0, 0)
NEWS = (
    "Ferries resume after the storm   Lighthouse opens to visitors   Fish market moves to Pier 7   High tide at 18:42"
)
TEXTS = (
    Text("HARBOUR TV", 800, 16, size=20),
    Text("The morning ferry is delayed", 250, 400, 0.6, 3.4, size=34),
    Text("Now boarding at Gate 12", 280, 400, 4.0, 7.0, size=34),
    Text("Now boarding at Gate 13", 280, 400, 7.0, 10.0, size=34),
    Text("KX47 PLM", 60, 220, 2.0, 6.0, size=30, speed=(150, -20), colour=BLACK, plate=YELLOW),
    Text("Mind the gap", 560, 120, 10.4, 10.92, size=28, colour=BLACK, plate=WHITE),
    Text(NEWS, 500, 494, size=26, speed=(-130, 0), plate=NAVY),
)

if __name__ == "__main__":
    write_video(Path("examples/harbour.mp4"), film(TEXTS, landscape(960, 540), 12), preset="slow", crf="27")
