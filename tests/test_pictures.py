"""Pictures: arrays in Python, and folders and CIFAR's files at the command line."""

import numpy as np
import pytest
from PIL import Image
from plastica import Classifier, Network, Regressor, load

SMALL = "conv 4 3, relu, maxpool all"


def stripes(count, height=10, width=12, seed=0):
    """Colour pictures with a bright row (class 0) or column (class 1)."""
    random = np.random.default_rng(seed)
    pictures = random.integers(0, 60, (count, height, width, 3), np.uint8)
    for picture, place in zip(pictures[::2], random.integers(1, height - 1, count), strict=False):
        picture[place] = 250
    for picture, place in zip(pictures[1::2], random.integers(1, width - 1, count), strict=False):
        picture[:, place] = 250
    return pictures, np.arange(count) % 2


def save_pictures(folder, pictures, labels):
    for number, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        (place := folder / ("row", "column")[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(place / f"{number:02}.png")


def inputs_of(model):
    return model._model.describe()["transform"]["inputs"]


# ---- Arrays ----


@pytest.mark.parametrize(
    ("shape", "dtype", "layout"),
    [
        ((9, 9), float, "pictures"),
        ((20, 9), np.uint8, "pictures"),
        ((20, 9), float, "sequences"),
        ((5, 3), np.uint8, "sequences"),
        ((8, 9, 3), float, "pictures"),
        ((3, 8, 9), float, "pictures-channels-first"),
        ((6, 6, 7), float, "pictures"),
        ((7, 6, 6), float, "pictures-channels-first"),
        ((2, 2, 2, 2), float, "array"),
    ],
)
def test_the_axes_tell_the_layout(shape, dtype, layout):
    X = np.random.default_rng(0).integers(0, 99, (4, *shape)).astype(dtype)
    assert inputs_of(Regressor(net="", epochs=1).fit(X, np.arange(4.0)))["kind"] == layout


@pytest.mark.parametrize("shape", [(3, 50), (12, 10), (3, 9, 3), (5, 6, 7)])
def test_an_ambiguous_array_asks_for_its_layout(shape):
    X, y = np.zeros((4, *shape)), np.arange(4.0)
    with pytest.raises(ValueError, match="set the layout to"):
        Regressor().fit(X, y)
    assert Regressor(layout="pictures", epochs=1).fit(X, y).predict(X).shape == (4,)


def test_hidden_means_dense_layers_for_pictures_too():
    model = Classifier(hidden=(256, 256), epochs=1).fit(*stripes(8))
    shapes = [weight.shape for name, weight in model.weights_.items() if name.endswith("weight")]
    assert shapes == [(stripes(1)[0].size, 256), (256, 256), (256, 1)]


def test_the_default_net_for_pictures_is_convolutional_and_learns():
    model = Classifier(hidden=None, epochs=15).fit(*stripes(64))
    assert model._model.describe()["net"].startswith("conv")
    X, y = stripes(40, seed=1)
    assert model.score(X, y) == 1
    np.testing.assert_array_equal(model.predict_proba(X.reshape(40, -1)), model.predict_proba(X))
    with pytest.raises(ValueError, match=r"pictures of 12 by 10 .* takes pictures of 10 by 12"):
        model.predict(X.transpose(0, 2, 1, 3))


def test_channels_first_gives_the_same_model():
    X, y = stripes(16)
    last = Classifier(net=SMALL, epochs=2).fit(X, y).predict_proba(X)
    first = Classifier(net=SMALL, epochs=2).fit(planes := X.transpose(0, 3, 1, 2), y)
    np.testing.assert_array_equal(first.predict_proba(planes), last)


def test_each_channel_has_one_scale():
    X = np.random.default_rng(0).normal((5, -300), (2, 40), (30, 6, 7, 2))
    inputs = inputs_of(Regressor(net="", epochs=1).fit(X, np.arange(30.0)))
    np.testing.assert_allclose(inputs["offset"], X.mean(axis=(0, 1, 2)))
    np.testing.assert_allclose(inputs["scale"], 1 / X.std(axis=(0, 1, 2)))


def test_crops_and_flips_happen_at_each_step_of_training_alone():
    picture = np.zeros((1, 5, 7, 1))
    picture[0, 2, 1] = 1
    network = Network((5, 7, 1), 1, net="", crop=1, flip=True, learning_rate=1e-20)
    network.weights[1][:, 0] = np.arange(35)  # the output is the place of the lit pixel
    places = {round((2 * network.step(picture, [0.0])) ** 0.5) for _ in range(300)}
    assert places == {7 * row + column for row in (1, 2, 3) for column in (0, 1, 2, 4, 5, 6)}
    assert network.predict(picture.repeat(50, axis=0)) == pytest.approx(15)
    with pytest.raises(ValueError, match="crops and flips are for pictures"):
        Network(35, 1, flip=True)


def test_a_net_whose_layers_cannot_fit_is_refused():
    X = np.zeros((200, 64, 64), np.uint8)
    with pytest.raises(MemoryError, match="too large at a batch of 200"):
        Classifier(
            net="conv 60000 1, relu, conv 1 1, conv 60000 1, avgpool all", batch_size=200
        ).fit(X, [0, 1] * 100)


# ---- Folders ----


def test_a_folder_trains_as_its_array_does(plastica, tmp_path):
    X, y = stripes(24)
    save_pictures(tmp_path / "set/train", X, y)
    save_pictures(tmp_path / "set/test", *stripes(10, seed=1))
    (tmp_path / "set/train/row/notes.doc").write_text("stray")
    (tmp_path / "set/train/row/._00.png").write_text("a Mac's")
    options = "--epochs", 60, "-o", tmp_path / "model"
    done = plastica("train", tmp_path / "set", *options)
    assert "100.00%" in done.stdout
    assert "on 10 test rows" in done.stdout
    assert "skipped" in done.stderr
    assert "notes.doc: only PNG" in done.stderr
    header, rows = plastica.predictions(tmp_path / "model", tmp_path / "set/train/row")
    assert header == ["target", "p(column)", "p(row)", "input"]
    assert rows[1][-1].endswith("row/02.png")
    from_array = load(tmp_path / "model").predict_proba(X[::2])
    np.testing.assert_allclose(np.array(rows)[:, 1:3].astype(float), from_array, rtol=1e-4)


def test_sizes_and_colours_may_differ(plastica, tmp_path):
    X, y = stripes(6, 20, 30)
    grey = [picture[..., 0] for picture in X[:2]]
    save_pictures(tmp_path / "set", [*grey, *X[2:5], X[5, :9, :9]], y)
    options = "--net", "", "--epochs", 1, "--validation", 0, "-o", tmp_path / "model"
    done = plastica("train", tmp_path / "set", *options)
    assert "resized 1 of 6 pictures to 20x30" in done.stderr
    assert "20 by 30, 3 channels" in done.stderr
    _, rows = plastica.predictions(tmp_path / "model", tmp_path / "set/row/00.png")
    as_colour = load(tmp_path / "model").predict_proba(np.stack([grey[0]] * 3, -1)[None])
    np.testing.assert_allclose(np.array(rows)[:, 1:3].astype(float), as_colour, rtol=1e-4)
    assert "8 by 6, 3" in plastica("train", tmp_path / "set", *options, "--size", "8x6").stderr


@pytest.mark.parametrize("size", [(40, 72), (5, 9), (23, 24)])
def test_resizing_is_pillows_bilinear_fit(plastica, tmp_path, size):
    Network((10, 12, 1), 120, net="").save(tmp_path / "model")
    network = Network.load(tmp_path / "model")
    network.weights[1] = np.eye(120)
    network.save(tmp_path / "model")
    picture = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    Image.fromarray(picture).save(tmp_path / "picture.png")
    _, [row] = plastica.predictions(tmp_path / "model", tmp_path / "picture.png")
    (height, width), span = size, min(size[0] / 10, size[1] / 12)
    box = np.array([width - 12 * span, height - 10 * span, width + 12 * span, height + 10 * span])
    wanted = Image.fromarray(picture.astype(np.float32)).resize(
        (12, 10), Image.BILINEAR, [*box / 2]
    )
    np.testing.assert_allclose(np.array(row[:-1], float), np.ravel(wanted), atol=0.51)


def test_a_class_may_be_called_train(plastica, tmp_path):
    save_pictures(tmp_path, *stripes(6))
    (tmp_path / "row").rename(tmp_path / "train")
    assert "column, train" in plastica("train", tmp_path, "--net", "", "--epochs", 1).stderr


def test_a_folder_that_cannot_be_learned_names_the_cause(plastica, tmp_path):
    save_pictures(tmp_path, *stripes(6))
    assert "put each class in a folder" in plastica.error("train", tmp_path / "row")
    assert "is one picture" in plastica.error("train", tmp_path / "row/00.png")
    (tmp_path / "row/lost.jpg").write_text("<html>")
    assert "lost.jpg is not a PNG or JPEG" in plastica.error("train", tmp_path)


# ---- CIFAR ----


@pytest.mark.parametrize(
    ("training", "test", "names", "classes", "options"),
    [
        ("data_batch_2.bin", "test_batch.bin", "batches.meta.txt", 10, ()),
        ("train.bin", "test.bin", "fine_label_names.txt", 100, ()),
        ("train.bin", "test.bin", "coarse_label_names.txt", 20, ("--target", "coarse")),
    ],
)
def test_cifar_is_read_with_its_names(plastica, tmp_path, training, test, names, classes, options):
    X, _ = stripes(400, 32, 32)  # more than one buffer of the reader
    y = np.arange(400, dtype=np.uint8) % classes
    labels = {10: [y], 100: [y // 5, y], 20: [y, y * 5]}[classes]
    records = np.column_stack([*labels, X.transpose(0, 3, 1, 2).reshape(400, -1)])
    records.tofile(tmp_path / training)
    records[:7].tofile(tmp_path / test)
    (tmp_path / names).write_text("".join(f"kind {n:02}\n" for n in range(classes)) + "\n")
    path = tmp_path / "model"
    result = plastica.json("train", tmp_path, "--net", "", "--epochs", 3, "-o", path, *options)
    assert (result["training_rows"], result["rows"], result["scored"]) == (400, 7, "test")
    chances = load(path).predict_proba(X[:7])[range(7), y[:7]]
    assert result["loss"] == pytest.approx(-np.log(chances).mean(), 1e-4)
    assert load(path).classes_[-1] == f"kind {classes - 1:02}"
    (tmp_path / test).write_bytes(records[:7].tobytes()[:-1])
    assert f"{test} is truncated" in plastica.error("eval", path, tmp_path)


@pytest.mark.parametrize("jitter", [{}, {"crop": 2, "flip": True}])
def test_threads_that_each_gather_some_columns_learn_as_one_does(jitter):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(64, 19, 23, 3)), random.normal(size=(64, 2))
    nets = [Network((19, 23, 3), 2, net="", optimizer="sgd", n_jobs=n, **jitter) for n in (1, 2)]
    for net in nets:
        net.step(x, y)
    assert nets[1]._trainer.options()["threads"] == 2
    np.testing.assert_allclose(nets[1].weights[1], nets[0].weights[1], atol=1e-6)
