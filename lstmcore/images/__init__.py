"""Line images: decoding, scaling and contrast as in Tesseract, and augmentation."""
