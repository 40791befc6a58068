from django.urls import include, path

APPS = ["workspace", "slides", "annotations", "inference", "studies", "tutoring"]

urlpatterns = [path("", include(f"{app}.urls")) for app in APPS]
handler500 = "workspace.pages.entry.server_error"
