"""The measurements of a melanoma report. Shapes come in as slide pixels, and are measured in microns."""
