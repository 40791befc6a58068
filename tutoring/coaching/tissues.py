"""The tissue classes in plain words, by the code of their label."""

EXPLANATIONS = {
    "COR": "The outermost layer: flat, dead cells without nuclei, often woven like a basket.",
    "EP": "The living surface layer. Its keratinocytes mature upward, and melanocytes lie along its base.",
    "DE": "The pink, fibrous layer under the epidermis, with vessels, hair follicles and glands.",
    "EPN": "A cluster of melanocytes in the epidermis. In a nevus, nests are alike and evenly spaced.",
    "DMN": "A cluster of melanocytes in the dermis. It may belong to a nevus or to a melanoma.",
    "DMN-N": "A dermal nest of small, even cells that become smaller with depth.",
    "DMN-M": "A dermal nest of large, atypical cells that stay large with depth. It means invasion.",
    "MIT": "A dividing cell. In the dermal part of a melanocytic lesion it is a warning sign.",
    "MEL": "The pigment-making cell, normally single and at the base of the epidermis.",
}
