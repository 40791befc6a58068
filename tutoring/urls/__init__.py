from tutoring.urls import attempts, classroom, courses

urlpatterns = [*courses.urlpatterns, *attempts.urlpatterns, *classroom.urlpatterns]
