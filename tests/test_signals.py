"""`plastica.signals`, against NumPy's own windows and scikit-image's denoiser."""

import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from plastica import signals
from skimage.restoration import denoise_nl_means

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def noise(shape, sigma=1.0):
    return np.random.default_rng(0).normal(0, sigma, shape).astype(np.float32)


def starts(length, size, hop):
    return sorted({*range(0, length - size + 1, hop), length - size})


def psnr(clean, restored):
    return 10 * np.log10(255**2 / np.mean((restored.clip(0, 255) - clean) ** 2))


@st.composite
def framings(draw):
    """A size, a hop, and two lengths that the size fits."""
    size = draw(st.integers(1, 7))
    return size, draw(st.integers(1, size)), *(draw(st.integers(size, 20)) for _ in range(2))


@quick
@given(framings(), st.sampled_from([(), (1,), (3,)]))
def test_patches_are_windows_and_lead_back(framing, channels):
    size, hop, height, width = framing
    image = noise((height, width, *channels))
    corners = [(y, x) for y in starts(height, size, hop) for x in starts(width, size, hop)]
    cut = signals.patches(image, size, hop)
    assert np.array_equal(cut, [image[y : y + size, x : x + size].ravel() for y, x in corners])
    assert np.allclose(signals.from_patches(cut, image.shape, size, hop), image, atol=1e-5)


@quick
@given(framings(), st.sampled_from([(), (2,)]))
def test_frames_are_windows_and_lead_back(framing, channels):
    size, hop, samples, _ = framing
    series = noise((samples, *channels))
    cut = signals.frames(series, size, hop)
    assert np.array_equal(cut, [series[s : s + size].ravel() for s in starts(samples, size, hop)])
    assert np.allclose(signals.from_frames(cut, series.shape, size, hop), series, atol=1e-5)


def test_frames_that_disagree_are_blended_by_hanns_window():
    window = np.sin(np.pi * (np.arange(8) + 0.5) / 8) ** 2
    joined = signals.from_frames([[0] * 8, [1] * 8], 12, 8)
    assert np.allclose(joined, [0, 0, 0, 0, *window[:4], 1, 1, 1, 1])


def test_any_layout_and_type_of_array_gives_the_same_patches():
    image = np.arange(120, dtype=np.uint8).reshape(10, 12)
    wanted = sliding_window_view(image.T, (4, 4)).reshape(-1, 16)
    assert np.array_equal(signals.patches(image.T, 4, 1), wanted)
    assert np.array_equal(signals.patches(image.T.tolist(), 4, 1), wanted)


def test_atoms_are_drawn_as_tiles_around_mid_grey():
    sheet = signals.draw_atoms([[2, -2, 1, 0], [0, 0, 0, 0]], patch=2)
    assert sheet.shape == (36, 70)
    assert np.array_equal(sheet[2:34:16, 2:34:16], [[1, 0], [0.75, 0.5]])
    assert (sheet[2:34, 36:68] == 0.5).all()
    assert signals.draw_atoms(noise((5, 12)), patch=2).shape[2] == 3


def test_other_atoms_are_drawn_as_curves():
    ink = signals.draw_atoms([[-1, 0, 1]])[2:-2, 2:-2] == 0
    assert ink.any(axis=0).all()
    assert np.allclose(ink.argmax(axis=0), np.linspace(47, 0, 128), atol=1)


@pytest.mark.parametrize("sigma", [5, 25])
@pytest.mark.parametrize("name", ["coins", "astronaut"])
def test_the_noise_level_is_found_despite_clipping_and_a_border(name, sigma):
    clean = getattr(skimage.data, name)()
    noisy = (clean + noise(clean.shape, sigma)).round().clip(0, 255).astype(np.uint8)
    noisy[:60] = 128
    assert signals.estimate_noise(noisy) == pytest.approx(sigma, rel=0.08)


@pytest.mark.parametrize("name", ["camera", "grass", "astronaut"])
def test_denoising_beats_non_local_means(name):
    clean = getattr(skimage.data, name)()[96:256, 160:320]
    noisy = clean + noise(clean.shape, 25)
    axis = -1 if clean.ndim == 3 else None
    peers = [denoise_nl_means(noisy, 5, 5, h, sigma=25, channel_axis=axis) for h in (10, 15, 20)]
    assert psnr(clean, signals.denoise(noisy)) > max(psnr(clean, peer) for peer in peers)


def test_a_grey_picture_in_three_channels_is_denoised_as_grey():
    noisy = skimage.data.camera()[100:132, 200:240] + noise((32, 40), 25)
    assert np.array_equal(
        signals.denoise(np.dstack([noisy] * 3)), np.dstack([signals.denoise(noisy)] * 3)
    )


def test_clipped_noise_does_not_lighten_black():
    noisy = (5 + noise((48, 48), 25)).round().clip(0, 255).astype(np.uint8)
    assert noisy.mean() > 12
    assert signals.denoise(noisy, 25).mean() == pytest.approx(5, abs=1.5)


@pytest.mark.parametrize("scale", [2.0**-60, 2.0**60])
def test_denoising_depends_on_neither_units_nor_threads(scale):
    noisy = skimage.data.coins()[30:70, 20:70] + noise((40, 50), 20)
    wanted = signals.denoise(noisy, 20, n_components=32, n_jobs=1)
    scaled = signals.denoise(noisy * np.float32(scale), 20 * scale, n_components=32, n_jobs=2)
    assert np.array_equal(scaled / np.float32(scale), wanted)


@pytest.mark.parametrize(
    ("image", "sigma"),
    [(np.full((12, 12), 7.0), None), (np.full((3, 20, 3), 7.0), 5), (noise((12, 12)), 1e-30)],
)
def test_a_picture_without_noise_stays(image, sigma):
    assert np.allclose(signals.denoise(image, sigma), image, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: signals.patches(noise((5, 20))), "20 x 5 pixels is smaller than a patch of 8 x 8"),
        (lambda: signals.patches(noise(20)), r"a picture has 2 axes.*\(20,\)"),
        (lambda: signals.frames(noise(5), 8), "5 samples is shorter than a frame of 8"),
        (lambda: signals.frames(noise(50), 8, 9), "would leave gaps"),
        (lambda: signals.frames(noise(50), 8, 0), "hop must be above 0"),
        (lambda: signals.from_frames(noise((3, 8)), 50, 8), r"\(12, 8\) values, not \(3, 8\)"),
        (lambda: signals.draw_atoms(noise((3, 8)), patch=2), "2 channels cannot be drawn"),
        (lambda: signals.denoise(np.diag([1, np.nan] * 6)), "NaN in row 2, column 2"),
        (lambda: signals.denoise(noise((12, 12, 4))), "4 channels, not 1 or 3"),
        (lambda: signals.denoise(noise((12, 12)), -1), "sigma must be a number above 0, not -1"),
        (lambda: signals.denoise(noise((12, 12)), 0), "sigma must be above 0"),
        (lambda: signals.denoise(noise((4, 4))), "too small to estimate its noise; give sigma"),
    ],
)
def test_a_wrong_call_names_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()
