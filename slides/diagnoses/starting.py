"""The diagnosis list that every project starts with."""

from slides.diagnoses.classes import Entry

STARTING_LIST: list[Entry] = []
# For each name, the words that may stand beside it without making it another diagnosis.
QUALIFIERS: dict[str, str] = {}


def _add(name: str, synonyms: str = "", qualifiers: str = "", classes: tuple[str, str] | None = None) -> str:
    others = tuple(synonyms.split("; ")) if synonyms else ()
    STARTING_LIST.append(Entry(name, others, classes is not None, *(classes or ("", ""))))
    QUALIFIERS[name] = qualifiers
    return name


NEVUS_WORDS = "melanocytic nevus junctional compound lentiginous clark cytologic cytological architectural"
MELANOMA_WORDS = "melanoma malignant primary superficial spreading acral lentiginous lentigo maligna mm ssm"
INVASIVE_WORDS = "invasive nodular desmoplastic lmm"
_STAGED = f"{MELANOMA_WORDS} {INVASIVE_WORDS} unulcerated n0 nx m0 mx"

NEVUS = _add(
    "Melanocytic nevus",
    "Nevus; Benign mole; IDN",
    "benign banal common acquired junctional compound intradermal dermal congenital lentiginous irritated",
    ("I", "I"),
)
_add("Blue nevus", "", "common benign", ("I", "I"))
MILD = _add("Dysplastic nevus, mild atypia", "Mild atypia; Mild DN", NEVUS_WORDS, ("I", "I"))
# Version 2.0 leaves moderate atypia to the pathologist.
MODERATE = _add("Dysplastic nevus, moderate atypia", "Moderate atypia; Moderate DN", NEVUS_WORDS, ("II", ""))
SEVERE = _add("Dysplastic nevus, severe atypia", "Severe atypia; Severe DN", NEVUS_WORDS, ("III", "II"))
IN_SITU = _add(
    "Melanoma in situ",
    "MIS; MMIS; Lentigo maligna; LM; pTis; Melanoma pTis",
    "malignant superficial spreading acral lentiginous",
    ("III", "II"),
)
T1A = _add("Invasive melanoma, pT1a", "pT1a", _STAGED, ("IV", "III"))
# Carcinomas are staged T2 to T4 too, so those need the word "melanoma".
T1B = _add(
    "Invasive melanoma, pT1b or more",
    "pT1b; pT2a; pT2b; pT3a; pT3b; pT4a; pT4b; Melanoma pT2; Melanoma pT3; Melanoma pT4",
    f"{_STAGED} ulcerated",
    ("V", "IV"),
)

_add("Actinic keratosis", "AK; Solar keratosis", "hypertrophic atrophic pigmented acantholytic lichenoid")
_add(
    "Basal cell carcinoma",
    "BCC; Basalioma",
    "nodular micronodular nodulocystic superficial multifocal infiltrative infiltrating morpheaform "
    "morphoeic sclerosing pigmented ulcerated invasive and",
)
_add(
    "Squamous cell carcinoma",
    "SCC; cSCC",
    "invasive well moderate poor differentiated keratinizing keratinising ulcerated",
)
_add(
    "Squamous cell carcinoma in situ", "SCC in situ; SCCIS; Bowen's disease; Bowen; Intraepidermal carcinoma"
)
_add(
    "Seborrhoeic keratosis",
    "SK; Seb K; SebK; Seb ker; Seborrhoeic wart; Basal cell papilloma",
    "irritated inflamed pigmented macular clonal reticulated acanthotic",
)
_add("Dermatitis", "", "chronic subacute acute perivascular superficial")
_add("Spongiotic dermatitis", "Eczema; Eczematous dermatitis", "chronic subacute acute")
_add("Normal skin", "Normal; Unremarkable skin")
_add("Dermatofibroma", "DF; Benign fibrous histiocytoma")
_add("Dermatofibrosarcoma protuberans", "DFSP")
_add(
    "Epidermoid cyst", "Epidermal cyst; Epidermal inclusion cyst; EIC; Infundibular cyst", "ruptured inflamed"
)
_add("Fibroepithelial polyp", "Skin tag; Acrochordon; FEP", "irritated inflamed")
_add("Granuloma annulare")
_add("Haemangioma", "Angioma", "cherry capillary")
_add("Keratoacanthoma", "KA")
_add("Lichen planus")
_add("Lichen sclerosus", "Lichen sclerosus et atrophicus")
_add("Lichenoid keratosis", "Lichen planus-like keratosis; LPLK; BLK", "benign")
_add("Lipoma")
_add("Lupus erythematosus", "DLE", "discoid subacute")
_add("Merkel cell carcinoma", "MCC")
_add("Molluscum contagiosum", "Molluscum")
_add("Mycosis fungoides")
_add("Neurofibroma")
_add("Pilar cyst", "Trichilemmal cyst", "ruptured")
_add("Pilomatricoma", "Pilomatrixoma")
_add("Prurigo nodularis", "Nodular prurigo")
_add("Psoriasis", "Psoriasis vulgaris")
_add("Pyogenic granuloma", "Lobular capillary haemangioma")
_add("Scar", "Cicatrix", "dermal hypertrophic")
_add("Sebaceous hyperplasia", "Sebaceous gland hyperplasia")
_add("Solar lentigo", "Actinic lentigo")
_add("Viral wart", "Verruca vulgaris; Verruca; Wart", "irritated inflamed")
