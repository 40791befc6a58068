from django.urls import path

from annotations.api import cells, comments, consensus, exchange, history, labels, opinions, review, shapes
from annotations.api.measurements import MeasurementsApi
from annotations.pages import exchange as exchange_pages
from annotations.pages import labels as label_pages
from annotations.pages import review as review_pages
from annotations.pages import workbench
from annotations.pages.report import report

urlpatterns = [
    path("slides/<uuid:pk>/exchange/", exchange_pages.exchange, name="exchange"),
    path("projects/<uuid:pk>/export/", exchange_pages.export_project, name="export-project"),
    path("api/slides/<uuid:pk>/import/", exchange.ImportApi.as_view(), name="api-import-annotations"),
    path("api/slides/<uuid:pk>/export/", exchange.ExportApi.as_view(), name="api-export-annotations"),
    path("api/projects/<uuid:pk>/export/", exchange.ProjectExportApi.as_view(), name="api-export-project"),
    path("api/jobs/<uuid:pk>/export/", exchange.ExportedApi.as_view(), name="api-exported"),
    path("cases/<uuid:pk>/report/", report, name="case-report"),
    path("api/cases/<uuid:pk>/measurements/", MeasurementsApi.as_view(), name="api-measurements"),
    path("slides/<uuid:pk>/", workbench.workbench, name="slide"),
    path("projects/<uuid:pk>/labels/", label_pages.labels, name="labels"),
    path("api/projects/<uuid:pk>/labels/", labels.LabelsApi.as_view(), name="api-labels"),
    path("api/labels/<uuid:pk>/", labels.LabelApi.as_view(), name="api-label"),
    path("api/slides/<uuid:pk>/label-totals/", labels.LabelTotalsApi.as_view(), name="api-label-totals"),
    path("api/slides/<uuid:pk>/shapes/", shapes.ShapesApi.as_view(), name="api-shapes"),
    path("api/slides/<uuid:pk>/history/", history.HistoryApi.as_view(), name="api-history"),
    path("api/slides/<uuid:pk>/history/shapes/", history.PastShapesApi.as_view(), name="api-past-shapes"),
    path("api/slides/<uuid:pk>/comments/", comments.CommentsApi.as_view(), name="api-comments"),
    path("api/comments/<uuid:pk>/", comments.CommentApi.as_view(), name="api-comment"),
    path("api/slides/<uuid:pk>/operations/", shapes.OperationsApi.as_view(), name="api-operations"),
    path("api/slides/<uuid:pk>/cell-sets/", cells.CellSetsApi.as_view(), name="api-cell-sets"),
    path("api/cell-sets/<uuid:pk>/", cells.CellSetApi.as_view(), name="api-cell-set"),
    path(
        "api/cell-sets/<uuid:pk>/dots/<int:level>/<int:column>/<int:row>/",
        cells.CellDotsApi.as_view(),
        name="api-cell-dots",
    ),
    path("projects/<uuid:pk>/review/", review_pages.review, name="review"),
    path("slides/<uuid:pk>/adjudicate/", review_pages.adjudicate, name="adjudicate"),
    path("api/cases/<uuid:pk>/opinions/", opinions.OpinionsApi.as_view(), name="api-opinions"),
    path("api/cases/<uuid:pk>/readings/", consensus.ReadingsApi.as_view(), name="api-readings"),
    path("api/cases/<uuid:pk>/consensus/", consensus.ConsensusApi.as_view(), name="api-consensus"),
    path("api/projects/<uuid:pk>/experts/", review.ExpertsApi.as_view(), name="api-experts"),
    path("api/projects/<uuid:pk>/assignments/", review.AssignmentsApi.as_view(), name="api-assignments"),
    path("api/assignments/<uuid:pk>/", review.AssignmentApi.as_view(), name="api-assignment"),
    path("api/assignments/<uuid:pk>/submit/", review.SubmitApi.as_view(), name="api-submit"),
    path("api/assignments/<uuid:pk>/approve/", review.ApproveApi.as_view(), name="api-approve"),
    path("api/assignments/<uuid:pk>/return/", review.ReturnApi.as_view(), name="api-return"),
]
