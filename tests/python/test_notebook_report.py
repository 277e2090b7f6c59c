"""The report from Python."""

import re
from html import unescape

import pandas as pd
import pytest
from mixtures import fit, varied


def test_the_page_saves_and_shows_in_a_frame_with_the_users_text_as_text(tmp_path):
    data = varied(3)
    frame = pd.DataFrame(data.x, columns=["<b>Fz", "Cz", "µV"])
    labels = ["blink", "<i>heart", "brain"]
    report = fit(frame).report(frame, title='<script>"', references=data.sources, labels=labels, removed=[1])
    assert not re.search("<b>Fz|<i>heart|<script>", report.html)
    assert all(text in unescape(report.html) for text in ("<b>Fz", "µV", "<i>heart", '<script>"', "<svg"))
    assert (
        unescape(re.fullmatch(r'<iframe [^>]*srcdoc="([^"]*)"></iframe>', report._repr_html_())[1])
        == report.html
    )
    report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report.html
    assert len(repr(report)) < 100


def test_sound_gets_players():
    x = varied(2, 16000).x
    ica = fit(x, sample_rate=16000)
    assert "<audio" in ica.report(x).html
    assert "<audio" not in ica.report(x, sound=False).html


@pytest.mark.parametrize("contents", [{"labels": ["one"]}, {"removed": [7]}, {"sound": "yes"}])
def test_contents_that_do_not_fit_the_model_are_refused(contents):
    x = varied(3).x
    with pytest.raises(ValueError, match=r"3|7|sound"):
        fit(x).report(x, **contents)
