"""Evidence of homologous recombination deficiency (HRD), which decides where SBS3 may be a label."""

import numpy as np
import pandas as pd
from harness import read_data
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC

import mutaprint

# Of 83 genomes with more ID6 than this, CHORD calls 81 deficient; of 1,242 with none, one.
MIN_ID6_SHARE = 0.3
MIN_PCAWG_PROBABILITY = 0.2


def read_hrd_calls():
    """CHORD's calls; else HRDetect's where it is decided; else microhomology deletions (ID6)."""
    breast = read_data("panels/breast560/samples.tsv").dropna(subset=["hrdetect", "atlas_sample"])
    hrdetect = breast.groupby("atlas_sample")["hrdetect"].mean()
    indels = read_data("atlas/exposures.ID.tsv.gz")
    id6 = indels["ID6"] / indels.sum(axis=1)
    calls = read_data("atlas/hrd.tsv")["is_hrd"].astype(float)
    calls = calls.combine_first((hrdetect > 0.7).astype(float)[(hrdetect > 0.7) | (hrdetect < 0.2)])
    return calls.combine_first((id6 > 0).astype(float)[(id6 > MIN_ID6_SHARE) | (id6 == 0)])


def estimate_hrd(counts, sheet):
    """The published call of each genome or, without one, a classifier's probability from its SBS96 counts."""
    calls = read_hrd_calls().reindex(sheet.index)
    log_counts = np.log(counts + 2.0)
    level = np.median(log_counts, axis=1, keepdims=True)
    features = np.hstack([log_counts - level, level])
    is_training = (calls.notna() & (sheet["split"] != "unlabelled")).to_numpy()
    classifier = CalibratedClassifierCV(SVC(C=10, gamma=0.01), ensemble=False)
    classifier.fit(features[is_training], calls[is_training])
    return calls.fillna(pd.Series(classifier.predict_proba(features)[:, 1], sheet.index))


def add_model_evidence(hrd, genomes):
    """`hrd`, set to 1 for a genome with no published call that the `pcawg` model suspects of HRD.

    The classifier learns from clear cases alone, and calls fewer breast and ovarian tumours than studies do.
    """
    sheet = genomes.sheet[["tissue"]].reset_index()
    fitted = mutaprint.fit(genomes.to_frame().astype(int), samples=sheet, assay="genome", model="pcawg")
    is_suspected = fitted.samples["p_hrd"] > MIN_PCAWG_PROBABILITY
    return hrd.mask(is_suspected & ~hrd.index.isin(read_hrd_calls().index), 1.0)
