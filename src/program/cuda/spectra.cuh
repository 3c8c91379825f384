/* Winograd's F(4 × 4, 3 × 3) (Lavin and Gray 2016). A patch of results is
 *
 *     y = Aᵀ [ Σ over the inputs of (G w Gᵀ) ∘ (Bᵀ x B) ] A,
 *
 * with a quarter of the multiplications; the sums are 36 products of matrices. The weight's change
 * is Gᵀ [ Σ over the patches of (Bᵀ x B) ∘ (A e Aᵀ) ] G.
 *
 * A row of A or G evaluates a polynomial at one of the points 0, ±5/8, ±3/2 and ∞. These lose fewer
 * digits than the usual 0, ±1, ±2 and ∞. */

enum { TAPS = 3, PATCH = PLA_PATCH_SIDE, SIDE = PLA_SPECTRUM_SIDE };

PLA_INLINE float point(int i) {
    return i == 0 ? 0 : (i <= 2 ? 0.625f : 1.5f) * (i % 2 ? 1 : -1);
}

/* The square of the other pair of points. */
PLA_INLINE float other_square(int i) {
    return point(i <= 2 ? 3 : 1) * point(i <= 2 ? 3 : 1);
}

PLA_INLINE float power_at(int i, int exponent, int highest) {
    const float p = point(i), powers[] = {1, p, p * p, p * p * p};
    return i == SIDE - 1 ? exponent == highest : powers[exponent];
}

PLA_INLINE float matrix_a(int i, int j) {
    return power_at(i, j, PATCH - 1);
}

/* Over the product of the point's distances to the others. */
PLA_INLINE float matrix_g(int i, int j) {
    const float square = point(i) * point(i);
    const float distances = i == SIDE - 1 ? 1
                            : i == 0      ? other_square(1) * other_square(3)
                                          : 2 * square * (square - other_square(i));
    return power_at(i, j, TAPS - 1) / distances;
}

/* Row i of Bᵀ is the polynomial that is zero at the other finite points. */
PLA_INLINE float matrix_bt(int i, int j) {
    const float p = point(i), o = other_square(i), u = other_square(1), v = other_square(3);
    const float inner[] = {0, -p * o, -o, p, 1, 0}, outer[] = {0, u * v, 0, -(u + v), 0, 1, 0};
    return i == 0 ? outer[j + 1] : i == SIDE - 1 ? outer[j] : inner[j];
}

/* Calls write(i, j, value) for each element of M x Mᵀ, where M is [TO, FROM] and x[i][j] is
 * read(i, j). All of M is known to the compiler. */
template <int TO, int FROM, class Entries, class Reader, class Writer>
PLA_INLINE void transform(Entries m, Reader read, Writer write) {
    float x[FROM][FROM], half[TO][FROM] = {};
    UNROLL for (int i = 0; i < FROM; i++) {
        UNROLL for (int j = 0; j < FROM; j++) x[i][j] = read(i, j);
    }
    UNROLL for (int i = 0; i < TO; i++) {
        UNROLL for (int k = 0; k < FROM; k++) {
            UNROLL for (int j = 0; j < FROM; j++) {
                if (m(i, k) != 0)
                    half[i][j] += m(i, k) * x[k][j];
            }
        }
        UNROLL for (int j = 0; j < TO; j++) {
            float sum = 0;
            UNROLL for (int k = 0; k < FROM; k++) {
                if (m(j, k) != 0)
                    sum += m(j, k) * half[i][k];
            }
            write(i, j, sum);
        }
    }
}

/* A thread's spectrum. A warp has 32 neighbouring columns. */
struct Spectrum {
    int number, channel;

    PLA_INLINE Spectrum(unsigned block, int columns) {
        const unsigned across = (columns + 31) / 32;
        number = block / across * PLA_BLOCK_WARPS + threadIdx.x / 32;
        channel = block % across * 32 + threadIdx.x % 32;
    }

    PLA_INLINE bool is_in(const Matrix &spectra) const {
        return number < spectra.rows / PLA_SPECTRUM && channel < spectra.columns;
    }

    PLA_INLINE float &of(const Matrix &spectra, int i, int j) const {
        return (&spectra(number * PLA_SPECTRUM, channel))[(i * SIDE + j) * spectra.stride];
    }

    PLA_INLINE auto writer(const Matrix &spectra) const {
        return [*this, spectra](int i, int j, float value) { of(spectra, i, j) = value; };
    }
};

/* A thread's patch of the window's places: 16 elements of one column. */
struct Patch : Elements<Patch, PATCH * PATCH> {
    Spectrum spectrum;
    Spot corner;
    int height, width;
    bool exists;

    PLA_INLINE Patch(unsigned block, const pla_window &w, int rows, int columns)
        : spectrum(block, columns), height(w.down.places), width(w.across.places) {
        const unsigned down = (height + PATCH - 1) / PATCH, across = (width + PATCH - 1) / PATCH;
        const unsigned number = spectrum.number;
        corner = {(int)(number / (down * across)), (int)(number / across % down * PATCH),
                  (int)(number % across * PATCH), spectrum.channel};
        exists = corner.sample < rows / (height * width) && corner.channel < columns;
    }

    PLA_INLINE int row(int i) const {
        return (corner.sample * height + corner.y + i / PATCH) * width + corner.x + i % PATCH;
    }
    PLA_INLINE int column() const { return corner.channel; }
    PLA_INLINE bool has(int i) const {
        return exists && (height % PATCH == 0 || corner.y + i / PATCH < height) &&
               (width % PATCH == 0 || corner.x + i % PATCH < width);
    }
};

PLA_INLINE void input_spectra(unsigned block, const pla_window &w, const Matrix &picture,
                              const Matrix &out) {
    const Patch patch(block, w, picture.rows / picture.positions * PLA_PLACES(w), out.columns);
    const Spot c = patch.corner;
    const auto read = [&](int i, int j) {
        const Spot at = {c.sample, tap_on(w.down, c.y, i), tap_on(w.across, c.x, j), c.channel};
        return is_inside(w, at) ? pixel(w, picture, at) : 0;
    };
    if (patch.exists)
        transform<SIDE, SIDE>(AT(matrix_bt(row, column)), read, patch.spectrum.writer(out));
}

PLA_INLINE void error_spectra(unsigned block, const pla_window &w, const Matrix &errors,
                              const Matrix &out) {
    const Patch patch(block, w, errors.rows, errors.columns);
    const Patch::Values e = patch.load(errors);
    if (patch.exists)
        transform<SIDE, PATCH>(AT(matrix_a(row, column)), AT(e.at[row * PATCH + column]),
                               patch.spectrum.writer(out));
}

PLA_INLINE Patch::Values from_spectra(const Patch &patch, const Matrix &spectra) {
    Patch::Values y;
    if (patch.exists)
        transform<PATCH, SIDE>(AT(matrix_a(column, row)),
                               AT(patch.spectrum.of(spectra, row, column)),
                               [&](int i, int j, float value) { y.at[i * PATCH + j] = value; });
    return y;
}

PLA_INLINE float added_spectra(int row, int column, int count, const Matrix &spectra) {
    const int first = row / PLA_SPECTRUM * count * PLA_SPECTRUM + row % PLA_SPECTRUM;
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += spectra(first + i * PLA_SPECTRUM, column);
    return sum;
}

/* The spectrum's element of the weight, at that tap. */
PLA_INLINE float &at_tap(const Matrix &weight, Spectrum own, int tap) {
    return weight(tap * (weight.rows / (TAPS * TAPS)) + own.number, own.channel);
}

PLA_INLINE void weight_spectra(unsigned block, bool mirrored, const Matrix &weight,
                               const Matrix &out) {
    const Spectrum own(block, out.columns);
    const auto read = [&](int i, int j) {
        return at_tap(weight, own, mirrored ? TAPS * TAPS - 1 - (i * TAPS + j) : i * TAPS + j);
    };
    if (own.is_in(out))
        transform<SIDE, TAPS>(AT(matrix_g(row, column)), read, own.writer(out));
}

PLA_INLINE void change_from_spectra(unsigned block, const Matrix &spectra, const Matrix &out) {
    const Spectrum own(block, out.columns);
    if (own.is_in(spectra))
        transform<TAPS, SIDE>(
            AT(matrix_g(column, row)), AT(own.of(spectra, row, column)),
            [&](int i, int j, float value) { at_tap(out, own, i * TAPS + j) = value; });
}
