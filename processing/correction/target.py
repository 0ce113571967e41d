"""The former name of ScanImages."""

from ..scan_images import ScanImages


class CameraScan(ScanImages):
    subject = ScanImages.image
