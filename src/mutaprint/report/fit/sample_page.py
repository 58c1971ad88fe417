"""A static page for one sample, which has no script and nothing about any other sample."""

from collections.abc import Iterator

from mutaprint.io.provenance import Run
from mutaprint.report.fit.run_warnings import select_sample_warnings
from mutaprint.report.fit.sample_card import build_card_records, convert_to_data_uris
from mutaprint.report.fit.views import FitView
from mutaprint.report.page import render_template

_BATCH_SIZE = 2000


def render_sample_pages(view: FitView, run: Run, *, show_all_warnings: bool = False) -> Iterator[str]:
    """Yield each sample's page, in the order of `view.samples`.

    Args:
        show_all_warnings: On screen, include the run's warnings that may name other samples.
    """
    run_warnings = select_sample_warnings(run, view.samples.index.tolist())
    for start in range(0, len(view.samples), _BATCH_SIZE):
        samples = view.samples.index[start : start + _BATCH_SIZE]
        record_lists = build_card_records(view, samples, run_warnings)
        spectra = [class_view.get_spectra(samples) for class_view in view.classes]
        for index, sample in enumerate(samples):
            records = {name: record_list.get_records(index) for name, record_list in record_lists.items()}
            uris = convert_to_data_uris(view.genome_charts.build_charts(sample))
            records["genome_charts"] = [{"text": uri} for uri in uris]
            charts = []
            for class_index, class_view in enumerate(view.classes):
                observed, reconstructed = (values[index] for values in spectra[class_index])
                residual_chart = None
                if records[f"residual.{class_index}"]:
                    residual_chart = class_view.axis.build_residual_chart(observed - reconstructed)
                charts.append(
                    (class_view.axis.build_chart(observed, reconstructed, height=150), residual_chart)
                )
            yield render_template(
                "sample.html",
                view=view,
                records=records,
                spectrum_charts=charts,
                warnings=run.warnings if show_all_warnings else [],
            )
