"""The methods of the two papers: PCA and the learned planner; i-SIFT and saccades."""
