"""What an exported picture says about itself: a one-line description, and XMP."""

from importlib.metadata import version
from xml.etree import ElementTree

from ...base.text import printable
from ...storage import ImageResult
from ...storage.images.stack import SIMULATED_MARK
from .area import ExportArea

_NAMESPACES = {
    "xmlns:rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xmlns:dc": "http://purl.org/dc/elements/1.1/",
    "xmlns:xmp": "http://ns.adobe.com/xap/1.0/",
    "xmlns:tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmlns:Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
}
_INCHES = "2"


def description_of(result: ImageResult, content: str) -> str:
    description = f"{result.caption.object.name}. {content}"
    return f"{SIMULATED_MARK}: {description}" if result.simulated else description


def provenance(area: ExportArea) -> str:
    """The files that an export came from, each with the fingerprint that `info` shows, and its place in them."""
    files = [
        f"{file.kind} {file.name} ({file.fingerprint})" if file.fingerprint else f"{file.kind} {file.name}"
        for file in (area.result.as_parent, *area.result.parents)
    ]
    return "; ".join([*files, f"x,y,width,height {area.region}"])


def xmp_packet(area: ExportArea, content: str) -> bytes:
    """Dublin Core for the picture, whose creator is the operator, and IPTC's fields for the artwork."""
    caption = area.result.caption
    root = ElementTree.Element("x:xmpmeta", {"xmlns:x": "adobe:ns:meta/"})
    rdf = ElementTree.SubElement(root, "rdf:RDF", _NAMESPACES)
    picture = ElementTree.SubElement(rdf, "rdf:Description", {"rdf:about": ""})
    _add(picture, "dc:title", caption.object.name, "Alt")
    _add(picture, "dc:identifier", caption.object.id)
    _add(picture, "dc:creator", caption.operator, "Seq")
    _add(picture, "dc:description", description_of(area.result, content), "Alt")
    _add(picture, "dc:source", provenance(area))
    _add(picture, "xmp:CreateDate", caption.started)
    _add(picture, "xmp:CreatorTool", f"spectrarig {version('spectrarig')}")
    if caption.pixels_per_inch:
        for axis in "XY":
            _add(picture, f"tiff:{axis}Resolution", f"{round(1000 * caption.pixels_per_inch)}/1000")
        _add(picture, "tiff:ResolutionUnit", _INCHES)
    artworks = ElementTree.SubElement(
        ElementTree.SubElement(picture, "Iptc4xmpExt:ArtworkOrObject"), "rdf:Bag"
    )
    artwork = ElementTree.SubElement(artworks, "rdf:li", {"rdf:parseType": "Resource"})
    _add(artwork, "Iptc4xmpExt:AOTitle", caption.object.name, "Alt")
    _add(artwork, "Iptc4xmpExt:AOCreator", caption.object.artist, "Seq")
    _add(artwork, "Iptc4xmpExt:AOCircaDateCreated", caption.object.date)
    _add(artwork, "Iptc4xmpExt:AOSourceInvNo", caption.object.id)
    body = ElementTree.tostring(root, "unicode")
    return f'<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{body}<?xpacket end="r"?>'.encode()


def _add(parent: ElementTree.Element, name: str, text: str, container: str | None = None) -> None:
    if not text:
        return
    element = ElementTree.SubElement(parent, name)
    if container:
        language = {"xml:lang": "x-default"} if container == "Alt" else {}
        element = ElementTree.SubElement(
            ElementTree.SubElement(element, f"rdf:{container}"), "rdf:li", language
        )
    element.text = printable(text)
