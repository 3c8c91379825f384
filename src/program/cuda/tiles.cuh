/* A block's share of a tensor, of which each thread keeps its own elements in registers. */

#define EACH(i) UNROLL for (int i = 0; i < OWN; i++)

/* What a thread can do by itself. `Shape` says where its elements are: row(i), column(), has(i). */
template <class Shape, int OWN> struct Elements {
    struct Values {
        float at[OWN];

        PLA_INLINE Values(float all = 0) { EACH(i) at[i] = all; }
    };

    PLA_INLINE const Shape &shape() const { return *static_cast<const Shape *>(this); }

    template <class Function> PLA_INLINE Values each(Function value_at) const {
        Values x;
        EACH(i) {
            if (shape().has(i))
                x.at[i] = value_at(shape().row(i), shape().column());
        }
        return x;
    }

    template <class Function> PLA_INLINE void put(Values x, Function place_of) const {
        EACH(i) {
            if (shape().has(i))
                place_of(shape().row(i), shape().column()) = x.at[i];
        }
    }

    /* A single row or column is repeated. */
    PLA_INLINE Values load(const Matrix &from) const {
        const bool one_row = from.rows == 1 && !from.positions;
        return each(AT(from(one_row ? 0 : row, from.columns == 1 ? 0 : column)));
    }

    PLA_INLINE void store(Values x, const Matrix &to) const { put(x, AT(to(row, column))); }

    /* Each warp has its own tally: the atomic only spares it the wait for the old value. */
    PLA_INLINE void tally(const pla_gpu_port &port, Values x) const {
        float sum = 0;
        EACH(i) sum += shape().has(i) ? x.at[i] : 0;
        sum = lane_sum<32>(sum);
        if (threadIdx.x % 32 == 0)
            atomicAdd(&port.tallies[(size_t)blockIdx.x * PLA_BLOCK_WARPS + threadIdx.x / 32], sum);
    }

    template <Formula formula>
    PLA_INLINE Values map(Values x, Values y, Values z, Values p, Values q, Values r) const {
        EACH(i) x.at[i] = formula(x.at[i], y.at[i], z.at[i], p.at[i], q.at[i], r.at[i]);
        return x;
    }
};

/* ---- Products ---- */

/* Four rows by four columns: what a thread multiplies at a time. */
struct Square {
    float at[4][4];
};

/* From that corner of the matrix, or of its transpose; zero beyond the edges. */
template <bool TRANSPOSED> PLA_INLINE Square square_of(const Matrix &matrix, int top, int left) {
    int row = TRANSPOSED ? left : top, column = TRANSPOSED ? top : left;
    Square square;
    UNROLL for (int r = 0; r < 4; r++) {
        float4 line = {};
        if (row + r < matrix.rows && column < matrix.columns)
            line = *(const float4 *)&matrix(row + r, column);
        const float values[] = {line.x, line.y, line.z, line.w};
        UNROLL for (int c = 0; c < 4; c++) {
            bool padding = matrix.columns % 4 != 0 && column + c >= matrix.columns;
            (TRANSPOSED ? square.at[c][r] : square.at[r][c]) = padding ? 0 : values[c];
        }
    }
    return square;
}

/* A scalar stands for a row of it. */
template <bool TRANSPOSED> PLA_INLINE Square square_of(float x, int, int) {
    return {{{x, x, x, x}}};
}

PLA_INLINE void multiply_add(const Square &a, const Square &b, Square &sum) {
    UNROLL for (int k = 0; k < 4; k++) {
        UNROLL for (int r = 0; r < 4; r++) {
            UNROLL for (int c = 0; c < 4; c++) sum.at[r][c] += a.at[r][k] * b.at[k][c];
        }
    }
}

/* ---- Rectangles, whose threads can also work together ---- */

/* Where the threads of a block meet: a square for each, and a gap for each team. */
__shared__ float4 meeting[4 * PLA_BLOCK_THREADS + 64];

template <int ROWS, int COLUMNS, int OWN = (ROWS * COLUMNS - 1) / PLA_BLOCK_THREADS + 1>
struct Tile : Elements<Tile<ROWS, COLUMNS, OWN>, OWN> {
    typedef typename Elements<Tile, OWN>::Values Values;
    static constexpr int SIZE = ROWS * COLUMNS;

    int rows, columns; /* of the whole tensor */
    int top, left;

    PLA_INLINE Tile(unsigned block, int rows, int columns) : rows(rows), columns(columns) {
        unsigned across = (columns + COLUMNS - 1) / COLUMNS;
        top = block / across * ROWS;
        left = block % across * COLUMNS;
    }

    /* Where the thread's element i is: within the tile, and within the tensor. */
    PLA_INLINE unsigned place(int i) const { return threadIdx.x + i * PLA_BLOCK_THREADS; }
    PLA_INLINE int row(int i) const { return top + place(i) / COLUMNS; }
    PLA_INLINE int column() const { return left + threadIdx.x % COLUMNS; }
    PLA_INLINE bool has(int i) const {
        return place(i) < SIZE && row(i) < rows && column() < columns;
    }

    /* `each` and `put` with neighbouring threads going down a column, for memory that lies so. */
    PLA_INLINE float &turning(int row, int column) const {
        return ((float *)meeting)[(row - top) * (COLUMNS + 1) + column - left];
    }

    template <class Function> PLA_INLINE void down_columns(Function visit) const {
        EACH(i) {
            const int row = top + threadIdx.x % ROWS, column = left + place(i) / ROWS;
            if (place(i) < SIZE && row < rows && column < columns)
                visit(row, column);
        }
    }

    template <class Function> PLA_INLINE Values each_turned(Function value_at) const {
        __syncthreads();
        down_columns(AT(turning(row, column) = value_at(row, column)));
        __syncthreads();
        return this->each(AT(turning(row, column)));
    }

    template <class Function> PLA_INLINE void put_turned(Values x, Function place_of) const {
        __syncthreads();
        this->put(x, AT(turning(row, column)));
        __syncthreads();
        down_columns(AT(place_of(row, column) = turning(row, column)));
    }

    /* For rows of at most PLA_NARROW columns. */
    PLA_INLINE Values log_softmax(Values x) const {
        EACH(i) {
            x.at[i] -= lane_maximum<PLA_NARROW>(has(i) ? x.at[i] : LOWEST);
            x.at[i] -= logarithm(lane_sum<PLA_NARROW>(has(i) ? exponential(x.at[i]) : 0));
        }
        return x;
    }

    /* A small product waits for memory more than it computes. So the threads form teams that each
     * cover the tile with squares and take every TEAMS-th square of the depth: many loads are then
     * under way at once. The teams' sums meet in shared memory. */
    static constexpr int SQUARES = SIZE / 16, TEAMS = PLA_BLOCK_THREADS / SQUARES;

    /* A thread's team and square. Neighbouring threads read neighbouring memory of the right
     * operand.
     */
    template <bool TRANSPOSE_B> struct Share {
        int team, down, across;

        PLA_INLINE Share() {
            constexpr int RUN = !TRANSPOSE_B ? 1 : TEAMS < 8 ? TEAMS : 8;
            const int square = threadIdx.x / RUN % SQUARES;
            team = threadIdx.x / (RUN * SQUARES) * RUN + threadIdx.x % RUN;
            down = 4 * (square / (COLUMNS / 4));
            across = 4 * (square % (COLUMNS / 4));
        }

        PLA_INLINE int depth(int turn) const { return 4 * (turn * TEAMS + team); }
    };

    template <int TURNS> struct Squares { Square at[TURNS ? TURNS : 1]; };

    /* The thread's squares of the right operand, for some turns from `first`. */
    template <int TURNS, bool, bool TRANSPOSE_B>
    PLA_INLINE Squares<TURNS> hold(const Matrix &b, int first = 0) const {
        const Share<TRANSPOSE_B> own;
        Squares<TURNS> held;
        UNROLL for (int turn = 0; turn < TURNS; turn++) {
            held.at[turn] = square_of<TRANSPOSE_B>(b, own.depth(first + turn), left + own.across);
        }
        return held;
    }

    /* All the loads come first: the compiler would wait for each turn's by itself. */
    template <bool TRANSPOSE_A, bool TRANSPOSE_B, class Left, int TURNS>
    PLA_INLINE void take_turns(const Left &a, const Squares<TURNS> &b, int first,
                               Square &sum) const {
        const Share<TRANSPOSE_B> own;
        Squares<TURNS> held;
        UNROLL for (int turn = 0; turn < TURNS; turn++) {
            held.at[turn] = square_of<TRANSPOSE_A>(a, top + own.down, own.depth(first + turn));
        }
        UNROLL for (int turn = 0; turn < TURNS; turn++)
            multiply_add(held.at[turn], b.at[turn], sum);
    }

    /* The thread's part of a product whose depth is at most DEPTH. `early` has the first turns. */
    template <int DEPTH, bool TRANSPOSE_A, bool TRANSPOSE_B, class Left, int EARLY>
    PLA_INLINE Square multiply(const Left &a, const Matrix &b, const Squares<EARLY> &early) const {
        constexpr int AT_ONCE = PLA_TURNS_AT_ONCE;
        constexpr int TURNS = (DEPTH - 1) / (4 * TEAMS) + 1, REST = (TURNS - EARLY) % AT_ONCE;
        Square sum = {};
        take_turns<TRANSPOSE_A, TRANSPOSE_B>(a, early, 0, sum);
#pragma unroll 1
        for (int turn = EARLY; turn < TURNS - REST; turn += AT_ONCE)
            take_turns<TRANSPOSE_A, TRANSPOSE_B>(
                a, hold<AT_ONCE, TRANSPOSE_A, TRANSPOSE_B>(b, turn), turn, sum);
        take_turns<TRANSPOSE_A, TRANSPOSE_B>(
            a, hold<REST, TRANSPOSE_A, TRANSPOSE_B>(b, TURNS - REST), TURNS - REST, sum);
        return sum;
    }

    template <bool, bool TRANSPOSE_B>
    PLA_INLINE Values add_up(const Square &sum, const Matrix &b) const {
        constexpr int APART = SIZE + 4; /* so that teams start in different banks */
        const Share<TRANSPOSE_B> own;
        const int depth = TRANSPOSE_B ? b.columns : b.rows;
        float *const parts = (float *)meeting;
        __syncthreads();
        UNROLL for (int r = 0; r < 4; r++) {
            const float *line = sum.at[r];
            *(float4 *)&parts[own.team * APART + (own.down + r) * COLUMNS + own.across] = {
                line[0], line[1], line[2], line[3]};
        }
        __syncthreads();
        Values x;
        EACH(i) {
            float sums[4] = {};
            UNROLL for (int team = 0; team < TEAMS; team++) {
                if (has(i) && 4 * team < depth)
                    sums[team % 4] += parts[team * APART + place(i)];
            }
            x.at[i] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        }
        return x;
    }
};
