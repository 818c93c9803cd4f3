"""What each library may be assumed to do, when a call into it has no stand-in."""

import sys

from mercer_checks.checklist.sklearn_facts import OTHER_MODELS

NUMERICAL = {"numpy", "scipy", "pandas", "polars", "sklearn", "imblearn", "math", "statistics", "pylab", "torch"}
SAME_AS = {"cupy": "numpy", "cudf": "pandas", "_pickle": "pickle", "cPickle": "pickle", "dill": "pickle"}
SHOWING = {"matplotlib", "seaborn", "plotly", "logging", "warnings", "IPython", "pprint", "rich", "tabulate", "loguru"}
HELPERS = {"tqdm", "joblib", "optuna", "hyperopt", "skopt", "mercer_checks", *sys.stdlib_module_names}
_EXTRACTING = {
    "skimage", "cv2", "nltk", "re", "PIL", "librosa", "torchvision", "torchaudio", "soundfile", "pywt", "spacy",
    "mediapipe", "imutils", "imageio", "rdkit", "mne", "wfdb", "transformers", "sentence_transformers", "timm",
    "albumentations", "gensim", "textblob", "jieba", "Bio", "face_recognition", *OTHER_MODELS,
} - NUMERICAL  # fmt: skip
# These make each row's features from that row alone.
ROW_BY_ROW = _EXTRACTING | {
    "talib", "pandas_ta", "ta", "rasterio", "spectral", "neurokit2", "antropy", "pyedflib", "nibabel", "pydicom",
    "Sastrawi", "underthesea", "pyvi", "emoji", "contractions", "vaderSentiment", "bs4", "dlib", "mahotas", "mtcnn",
    "keras_facenet", "facenet_pytorch", "deepface", "insightface", "ultralytics", "clip", "open_clip", "pydub",
    "python_speech_features", "keras_preprocessing", "tensorflow_hub", "qiskit", "qiskit_machine_learning",
    "demoji", "ftfy", "unidecode", "langdetect", "textstat", "pythainlp", "konlpy", "hazm", "pyarabic", "opensmile",
    "parselmouth", "noisereduce", "audiomentations", "imgaug", "tifffile", "SimpleITK", "biosppy", "heartpy",
}  # fmt: skip
# These fetch data, keep records or serve pages, and train no model.
OUTSIDE = {
    "ucimlrepo", "yfinance", "kagglehub", "kaggle", "datasets", "openml", "google", "requests", "yaml", "h5py", "shap",
    "flask", "fastapi", "uvicorn", "gradio", "click", "typer", "dotenv", "sqlalchemy", "mlflow", "lime", "mlxtend",
    "PyQt5", "PyQt6", "PySide6", "django", "wordcloud", "missingno", "yellowbrick", "pytest", "pydantic", "skl2onnx",
    "onnxruntime", "ipywidgets", "mat73", "dmba", "lofo", "skfuzzy", "eli5", "comet_ml", "omegaconf", "psycopg2",
    "boto3", "geopandas", "openpyxl", "ydata_profiling", "pandas_profiling", "sweetviz", "scikitplot", "dash", "gdown",
    "pandas_datareader", "pymongo", "mysql", "dagshub", "dvclive", "hydra", "tensorflow_datasets", "arff", "mnist",
    "xlrd", "xarray", "netCDF4", "pyarrow", "pyreadstat", "serial", "rospy", "nilearn", "bokeh", "altair", "idx2numpy",
}  # fmt: skip
# Their names are never taken for a project's own modules. Some of the others are common names for those.
LIBRARIES = {*NUMERICAL, *_EXTRACTING, *SHOWING, "tqdm", "joblib", "optuna", "mercer_checks", "streamlit", "wandb"}
