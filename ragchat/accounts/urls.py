from django.urls import path

from ragchat.accounts.pages import (
    account,
    admitting,
    email,
    entrance,
    logo,
    people,
    recovering,
    resetting,
    single_sign_on,
)

urlpatterns = [
    path("sign-in/", entrance.sign_in, name="sign-in"),
    path("sign-out/", entrance.sign_out, name="sign-out"),
    path("sso/", single_sign_on.begin, name="sso"),
    path("sso/link/", single_sign_on.link, name="sso-link"),
    path("sso/callback/", single_sign_on.callback, name="sso-callback"),
    path("join/<str:secret>/", entrance.join, name="join"),
    path("reset/", resetting.forgot, name="forgot-password"),
    path("reset/<str:secret>/", resetting.reset, name="reset-password"),
    path("logo.png", logo.logo, name="logo"),
    path("account/email/", email.change_email, name="change-email"),
    path("account/email/<str:secret>/", email.confirm_email, name="confirm-email"),
    path("account/notices/", email.choose_notices, name="choose-notices"),
    path("people/<uuid:user_id>/recovery/", recovering.recovery, name="recovery"),
    path("people/<uuid:user_id>/reset-link/", recovering.make_reset_link, name="make-reset-link"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="change-password"),
    path("account/tokens/", account.issue_token, name="issue-token"),
    path("account/tokens/<uuid:token_id>/revoke/", account.revoke_token, name="revoke-token"),
    path("people/", people.people, name="people"),
    path("people/<uuid:user_id>/access/", people.change_access, name="change-access"),
    path(
        "people/asking/<uuid:applicant_id>/admit/",
        admitting.admit_applicant,
        name="admit-applicant",
    ),
    path(
        "people/asking/<uuid:applicant_id>/refuse/",
        admitting.refuse_applicant,
        name="refuse-applicant",
    ),
    path("people/admissions/", admitting.admit_domain, name="admit-domain"),
    path("people/admissions/everyone/", admitting.admit_everyone, name="admit-everyone"),
    path(
        "people/admissions/<uuid:admission_id>/end/", admitting.end_admission, name="end-admission"
    ),
    path("people/groups/", people.create_group, name="create-group"),
    path("people/groups/<uuid:group_id>/delete/", people.delete_group, name="delete-group"),
    path("people/groups/<uuid:group_id>/members/", people.add_member, name="add-member"),
    path(
        "people/groups/<uuid:group_id>/members/<uuid:user_id>/remove/",
        people.remove_member,
        name="remove-member",
    ),
    path(
        "people/invitations/<uuid:invitation_id>/withdraw/",
        people.withdraw_invitation,
        name="withdraw-invitation",
    ),
]
