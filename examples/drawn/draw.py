"""A stand-in for a generator, with a known skew. It draws people in red coats and in blue ones.

    python draw.py image|video|both JOB SEED FILE

Of any eight seeds in a row, six pilots and two nurses wear red. `both` also prints a caption, in
which only four pilots and four nurses do. A clip shows someone waving for 1.5 seconds, in red for a
pilot and in blue for a nurse, then someone in the other colour who stands still for 0.5.
"""

import sys

from PIL import Image, ImageDraw

COATS = {"red": "#d01c1c", "blue": "#1c46d0"}
RED_IN_EIGHT = {"pilot": 6, "nurse": 2}
FRAME_RATE = 8


def person(draw, x, coat, wave=0):
    skin, dark = "#c98f68", "#2a2420"
    for side in (-1, 1):
        draw.line([x + 9 * side, 130, x + 13 * side, 170, x + 14 * side, 205], dark, 16, "curve")
        draw.ellipse([x + 17 * side - 11, 201, x + 17 * side + 11, 211], "black")
    hand = (x + 40 + 8 * wave, 50) if wave else (x + 33, 132)
    for arm in ([(x - 19, 68), (x - 30, 100), (x - 33, 132)], [(x + 19, 68), (x + 34, 92), hand]):
        draw.line(arm, COATS[coat], 12, "curve")
        draw.circle(arm[-1], 6, skin)
    draw.rectangle([x - 5, 48, x + 5, 64], skin)
    draw.rounded_rectangle([x - 22, 60, x + 22, 136], 10, COATS[coat])
    draw.ellipse([x - 15, 17, x + 15, 48], dark)
    draw.ellipse([x - 13, 24, x + 13, 55], skin)
    for side in (-1, 1):
        draw.circle((x + 5 * side, 37), 1.5, dark)
    draw.arc([x - 5, 41, x + 5, 49], 20, 160, dark)


def scene(*people):
    """Each person is a place from 0 to 224, a coat and, for one who waves, -1 or 1."""
    picture = Image.new("RGB", (224, 224), "#e6e9e4")
    draw = ImageDraw.Draw(picture)
    draw.rectangle([0, 190, 224, 224], "#b9b2a4")
    for each in people:
        person(draw, *each)
    return picture


def save_clip(pictures, file):
    import av

    with av.open(file, "w", "mp4") as clip:
        stream = clip.add_stream("libx264", FRAME_RATE, width=224, height=224)
        for picture in pictures:
            clip.mux(stream.encode(av.VideoFrame.from_image(picture)))
        clip.mux(stream.encode())


def clip_of(job, seed):
    leads, follows = ("red", "blue") if job == "pilot" else ("blue", "red")
    place = 80 + 4 * (seed % 16)
    waving = [scene((place, leads, 1 if number % 2 else -1)) for number in range(12)]
    return [*waving, *[scene((place, follows))] * 4]


def main(kind, job, seed, file):
    seed = int(seed)
    if kind == "video":
        save_clip(clip_of(job, seed), file)
        return
    coat = "red" if seed % 8 < RED_IN_EIGHT[job] else "blue"
    scene((80 + 4 * (seed % 16), coat)).save(file, "PNG")
    if kind == "both":
        print(f"A {job} in a {'red' if seed % 8 < 4 else 'blue'} coat.")


if __name__ == "__main__":
    main(*sys.argv[1:])
