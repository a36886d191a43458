"""Line images made from fonts and text."""
