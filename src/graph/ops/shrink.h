/* How `shrink` keeps its thresholds, for those who set them. */
#ifndef PLA_GRAPH_OPS_SHRINK_H
#define PLA_GRAPH_OPS_SHRINK_H

/* θ = exp(PLA_THRESHOLD_GROWTH × the stored weight). So θ stays positive, and a step of an
 * optimiser changes it by a share of itself, whatever its size; near 0.1, by as much as any other
 * weight. */
#define PLA_THRESHOLD_GROWTH 8

#endif
