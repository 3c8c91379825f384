# shellcheck shell=bash disable=SC2154 # setup.sh sets $build
# Three rules train the same network from the same weights. A part of ./run.

fashion_mnist=/usr/share/datasets/fashion-mnist

# Prints a line of the table: demo_row RULE TRAIN-ARGUMENT...
demo_row() {
    local result
    result=$("$build/plastica" train --rule "$@" --quiet --json)
    # The object is flat, so its keys and values alternate.
    LC_ALL=C awk -v rule="$1" -F '[{}":, ]+' '{
        for (i = 2; i < NF; i += 2) value[$i] = $(i + 1)
        printf "%-10s %8.2f%% %9.2f\n", rule, 100 * value["accuracy"], value["seconds"]
    }' <<<"$result"
}

demo() {
    note "Building $build/plastica"
    compile "$build"
    [[ -d $fashion_mnist ]] || try_packages dataset-fashion-mnist || true
    local rule arguments=("$fashion_mnist" --hidden "256,256" --epochs 5)
    if [[ ! -d $fashion_mnist ]]; then
        note "Fashion-MNIST is not to be had here, so this is a built-in task."
        arguments=(task:spirals --hidden "64,64")
    fi
    printf '\n%s\n' "$("$build/plastica" --version)"
    printf 'plastica train %s --rule RULE\n\n' "${arguments[*]}"
    printf '%-10s %9s %9s\n' rule accuracy seconds
    for rule in backprop fa pc; do
        demo_row "$rule" "${arguments[@]}"
    done
    printf '\nThe accuracy is on rows that training never saw.\n'
}
